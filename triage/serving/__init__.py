"""What the web server and the chat bots share."""
