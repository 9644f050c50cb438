"""The explorer: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from milviz.ui import access, shell, tile_server

if __name__ == "__main__":  # Streamlit runs this file for each redraw,
    shell.main()
else:  # and imports it once, to start the server
    app = st.App(
        __file__,
        routes=[tile_server.ROUTE],
        middleware=[Middleware(access.Cookies)],
        lifespan=access.lifespan,
    )
