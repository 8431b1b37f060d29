"""`headrace.Processor`: one call from images to the input of a model."""
