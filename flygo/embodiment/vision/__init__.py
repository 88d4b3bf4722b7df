"""Visual pathways: from ommatidia to a board estimate or an image value."""
