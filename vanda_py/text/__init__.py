"""What happens to text before and after decoding."""
