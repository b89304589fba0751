"""The MindRecord and TFRecord file formats. docs/records.md describes what is read and written."""
