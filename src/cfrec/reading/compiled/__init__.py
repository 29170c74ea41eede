"""Reading as machine code. It finds cells and distinct spellings, and judges none of them."""
