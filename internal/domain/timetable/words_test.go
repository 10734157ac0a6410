package timetable

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                  "",
		"0 8 * * MON":       "Mondays at 08:00",
		"30 7 * * 7,1,4":    "Mondays, Thursdays and Sundays at 07:30",
		"0 9,17 * * 1-5":    "Monday to Friday at 09:00 and 17:00",
		"@daily":            "Every day at 00:00",
		"@weekly":           "Sundays at 00:00",
		"@hourly":           "Every hour",
		"@yearly":           "The 1st of January at 00:00",
		"0 6 2,13,23 * *":   "The 2nd, 13th and 23rd of each month at 06:00",
		"0 6 31 * *":        "The 31st of each month that has one at 06:00",
		"0 6 1 */3 *":       "The 1st of January, April, July and October at 06:00",
		"0 6 * dec fri":     "Fridays in December at 06:00",
		"0 6 1 * 0-6":       "Every day at 06:00",
		"*/15 * * * *":      "Every 15 minutes",
		"30 */2 * * *":      "Every 2 hours from 00:30",
		"0 9-17 * * mon":    "Mondays every hour from 09:00 to 17:00",
		"@every 14d":        "Every 2 weeks",
		"@every 1h30m":      "Every 90 minutes",
		"*/7 * * * *":       "*/7 * * * *",
		"0 8 1 * mon":       "0 8 1 * mon",
		"0 8 */2 * *":       "0 8 */2 * *",
		"not a schedule at": "not a schedule at",
	} {
		if got := Words(text); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestACalendarKeepsItsTimes(t *testing.T) {
	t.Parallel()
	from := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, fits := range map[string]bool{
		"0 8 * * 1": true, "5 23 * * 5-7": true, "@daily": true, "@monthly": true, "0 6 1 * 0-6": true,
		"0 8 1 * mon": false, "0 8,9 * * *": false, "0 8 1,15 * *": false, "@yearly": false, "@every 1d": false, "": false,
	} {
		times, _ := Parse(text, "Asia/Tokyo")
		calendar, ok := times.Calendar()
		if ok != fits {
			t.Errorf("%q is a calendar: %t", text, ok)
		}
		if !ok {
			continue
		}
		again, err := Parse(calendar.Cron(), "Asia/Tokyo")
		if err != nil || !slices.EqualFunc(again.Upcoming(from, 20), times.Upcoming(from, 20), time.Time.Equal) {
			t.Errorf("%q became %q (%v)", text, calendar.Cron(), err)
		}
	}
}

func TestUpcomingTimesAreInTheZone(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"0 8 * * mon": "[2026-03-23 08:00:00 +0100 CET 2026-03-30 08:00:00 +0200 CEST]",
		"@every 1h":   "[2026-03-20 02:00:00 +0100 CET 2026-03-20 03:00:00 +0100 CET]",
		"0 8 30 2 *":  "[]",
	} {
		times, _ := Parse(text, "Europe/Berlin")
		if got := fmt.Sprint(times.Upcoming(time.Date(2026, 3, 20, 0, 0, 0, 0, time.UTC), 2)); got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"60 8 * * *":           `the minute cannot be "60"`,
		"0 8am * * *":          `the hour cannot be "8am"`,
		"0 8 0 * *":            `the day of the month cannot be "0"`,
		"0 8 * 9-3 *":          `the month cannot be "9-3"`,
		"0 8 * * monday":       `the weekday cannot be "monday"`,
		"every monday at 8 am": `the minute cannot be "every"`,
		"mondays":              "it needs 5 fields, and has 1",
		"@fortnightly":         "the words are @hourly",
	} {
		if _, err := Parse(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
