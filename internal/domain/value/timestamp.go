package value

import (
	"regexp"
	"time"

	"github.com/foray/foray/internal/text/cut"
)

var (
	// timeLayouts are the forms of ISO 8601 and of RFC 822 that hold a time of day.
	timeLayouts = []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", time.DateTime,
		"2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 -07:00", "2 Jan 2006 15:04 -0700", "2 Jan 06 15:04:05 -0700",
		"2 Jan 06 15:04 -0700", "2 January 2006 15:04:05 -0700", "2 Jan 2006 15:04:05",
	}
	// zones holds the zone names of RFC 822. Go would read them by the machine's own zone.
	zones = map[string]string{
		"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500",
		"MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	}
	weekday  = regexp.MustCompile(`^[A-Za-z]+,\s*`)
	zoneName = regexp.MustCompile(` [A-Z]{1,5}$`)
)

// Timestamp reads the date that a page, a feed or a search service gives in a
// field of its own. A missing or unknown zone is taken as UTC. It returns the zero
// time unless the field starts with one certain day, which 03/04/2026 is not.
func Timestamp(field string) time.Time {
	field = weekday.ReplaceAllString(cut.Line(field, 100), "")
	zoned := zoneName.ReplaceAllStringFunc(field, func(name string) string {
		if offset, ok := zones[name[1:]]; ok {
			return " " + offset
		}
		return " +0000"
	})
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, zoned)
		// Go reads a zone that is a whole day off, but cannot write one as JSON.
		_, offset := t.Zone()
		if err == nil && (time.Duration(offset)*time.Second).Abs() < 24*time.Hour {
			return t
		}
	}
	dates := Read(field).Dates
	if len(dates) == 0 || dates[0].Start > 0 {
		return time.Time{}
	}
	day, certain := dates[0].Day()
	if !certain || day.Year == 0 || day.Day == 0 {
		return time.Time{}
	}
	return day.time()
}
