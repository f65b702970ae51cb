"""The E and M steps of pLSA and LDA."""
