"""The values to send: where a message has fields, what to put in them, and how to compare what comes back."""
