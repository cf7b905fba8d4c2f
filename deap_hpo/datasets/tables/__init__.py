"""A user's spreadsheet: from its text to inputs and targets."""
