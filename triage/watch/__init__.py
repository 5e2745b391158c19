"""A live log: `feeds` bring bytes, `settling` finds the finished incidents, and `alerts` counts them."""
