"""What a roundtable's thread should hold. Pure views: `delivery` is what sends them."""
