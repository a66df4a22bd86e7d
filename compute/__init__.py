"""Everything that is computed. It knows no Dash, Flask or Plotly."""
