"""The two block-wise jobs of the counting models, and the engines that do them."""
