"""The yardstick for the explorer's speed: a Streamlit page that redraws one small chart."""

import plotly.graph_objects as go
import streamlit as st

st.title("Empty")
slid = st.slider("Slider", 0, 100)
picked = st.selectbox("List", ["a", "bb"])
st.plotly_chart(go.Figure(go.Scatter(y=[slid, len(picked)])), key="chart")
