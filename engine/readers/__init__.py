"""Files in, arrays out. Every reader raises InputError with the file and the cause."""
