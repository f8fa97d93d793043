"""A front end that the tests add: a file of whole numbers to multiply."""
