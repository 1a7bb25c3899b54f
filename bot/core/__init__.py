"""The roundtable as a value, its transitions and its views. Nothing here touches the network."""
