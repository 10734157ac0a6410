package webpage

import "time"

// SetSheetsTimeout replaces the time that a page has for its sheets.
func (r *Reader) SetSheetsTimeout(d time.Duration) { r.sheetsTimeout = d }
