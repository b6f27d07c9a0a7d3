"""Documents as people write them, each read as its text: plain, web, mail, Word and PDF."""
