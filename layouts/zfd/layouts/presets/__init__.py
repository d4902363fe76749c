"""The assay presets: one TOML file each, and the code that fits them to a tank."""
