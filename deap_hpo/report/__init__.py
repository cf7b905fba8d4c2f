"""What people read: progress, the summary, tables, plots and the HTML page."""
