"""Write a stored model as a file that runs without Python."""
