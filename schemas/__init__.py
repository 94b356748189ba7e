"""The data that stages hand to each other, and how it is read and stored."""
