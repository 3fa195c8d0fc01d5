"""Each module holds the private names that we use of one library, and says which public way falls short.

The private names of a message runtime, such as proto-plus, are in that runtime's own module.
"""
