"""Values as files and as pictures."""
