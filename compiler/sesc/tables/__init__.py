"""Users' tables, as they save them: delimited text, .npy and Parquet."""
