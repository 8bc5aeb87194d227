"""Loading, device, precision and batching."""
