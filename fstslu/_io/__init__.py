"""Reading and writing files safely, and the model file's container."""
