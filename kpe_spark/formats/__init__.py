"""Files to Arrow batches and back, with no Spark. `reading.FORMATS` is the table of formats."""
