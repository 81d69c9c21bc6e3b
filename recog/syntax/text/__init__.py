"""From the text of a `.lark` file to its plain model."""
