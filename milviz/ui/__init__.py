"""Session state and the widgets that the pages arrange."""

FILES_VARIABLE = "MILVIZ_OPEN"  # how files named on the command line reach the app
