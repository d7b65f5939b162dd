"""The integers and the rationals, from gmpy2.

gmpy2 has no types. Those in `rationals.pyi` reach users' code through this module.
"""

from gmpy2 import gcd, lcm, mpq, mpz

__all__ = ["gcd", "lcm", "mpq", "mpz"]
