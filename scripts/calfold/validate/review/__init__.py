"""The review of one response: find the wrong references and faulty scans, before any model is compared."""
