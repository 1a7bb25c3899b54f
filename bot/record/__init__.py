"""The record of a roundtable: its markdown, the files on disk, the git archive and the exports."""
