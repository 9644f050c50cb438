"""Session state and the widgets that the pages arrange."""

FILES_VARIABLE = "MILVIZ_OPEN"  # how files named on the command line reach the app
SLIDES_VARIABLE = "MILVIZ_OPEN_SLIDES"  # and the folder of their slides
