"""Text encoders for BOLT, and the parts that both tasks share."""
