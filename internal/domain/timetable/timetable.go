// Package timetable reads cron schedules, and says when they occur.
package timetable

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files, nor has Windows

	"github.com/robfig/cron/v3"

	"github.com/foray/foray/internal/domain/study"
)

const minInterval = 5 * time.Second

// Timetable is when a saved study starts. The zero value is never.
type Timetable struct {
	text  string
	every time.Duration
	// spec is read in the zone of the time that it is given.
	spec *cron.SpecSchedule
	zone *time.Location
}

// sundayAsSeven finds what crontabs allow as a day of the week, and the parser does not.
var sundayAsSeven = regexp.MustCompile(`^(?:([0-6])-)?7$`)

// Parse reads five cron fields, a word such as @daily, or "@every DURATION", in an IANA time zone.
// An empty text means never.
func Parse(text, zone string) (t Timetable, err error) {
	t.zone, err = time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return Timetable{}, fmt.Errorf(
			"%.80q is not a time zone (use an IANA name such as Europe/Berlin or America/New_York)", zone)
	}
	t.text = strings.Join(strings.Fields(text), " ")
	fields := strings.Fields(strings.ToLower(text))
	switch {
	case len(fields) == 0:
		return t, nil
	case len(text) > 500:
		return t, errors.New("the schedule is longer than 500 characters")
	case strings.Contains(text, "="):
		return t, errors.New("the schedule cannot hold a setting (give the time zone with --time-zone)")
	case fields[0] == "@every":
		every, err := study.ParseDuration(strings.Join(fields[1:], ""))
		if err != nil || every < minInterval || every%time.Second != 0 {
			return t, fmt.Errorf("the schedule %.80q needs whole seconds, and at least %s, such as @every 12h",
				text, minInterval)
		}
		t.every = every
		return t, nil
	case len(fields) == 5:
		days := strings.Split(fields[4], ",")
		for i, day := range days {
			days[i] = strings.TrimPrefix(sundayAsSeven.ReplaceAllString(day, "$1-6,0"), "-6,")
		}
		fields[4] = strings.Join(days, ",")
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return t, fmt.Errorf("the schedule %.80q: %s", text, fault(fields))
	}
	t.spec, _ = parsed.(*cron.SpecSchedule)
	return t, nil
}

// cronFields names the five fields, and says what each takes.
var cronFields = [...]struct{ name, takes string }{
	{"minute", "0 to 59"},
	{"hour", "0 to 23"},
	{"day of the month", "1 to 31"},
	{"month", "1 to 12 or jan to dec"},
	{"weekday", "mon to sun or 0 to 7"},
}

// fault says what is wrong with fields that the parser refused. The parser's own errors name no field.
func fault(fields []string) string {
	if strings.HasPrefix(fields[0], "@") {
		return "the words are @hourly, @daily, @weekly, @monthly, @yearly and @every DURATION"
	}
	const five = `write minute, hour, day, month and weekday in quotes, such as "0 9 * * mon", or @daily`
	if len(fields) != len(cronFields) {
		return fmt.Sprintf("it needs 5 fields, and has %d (%s)", len(fields), five)
	}
	for i, field := range cronFields {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[i] = fields[i]
		if _, err := cron.ParseStandard(strings.Join(alone, " ")); err != nil {
			return fmt.Sprintf("the %s cannot be %.40q (use %s, a list, a rising range, a step such as */2, or *)",
				field.name, fields[i], field.takes)
		}
	}
	return five
}

// Upcoming returns up to n occurrences that follow a time, in the timetable's zone.
func (t Timetable) Upcoming(after time.Time, n int) []time.Time {
	var times []time.Time
	for at := t.Next(after); !at.IsZero() && len(times) < n; at = t.Next(at) {
		times = append(times, at.In(t.zone))
	}
	return times
}

// Next returns the occurrence that follows another, or the time of saving. It
// returns zero if there is none.
//
// A schedule for every hour follows real time when clocks change. Any other
// fires when the clock first reaches or passes its time: at the end of a gap,
// and only the first time in a repeated hour.
func (t Timetable) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	switch {
	case t.every > 0:
		return after.Add(t.every)
	case t.spec == nil:
		return time.Time{}
	case t.spec.Hour&everyHour == everyHour:
		return t.spec.Next(after.In(t.zone))
	}
	for wall := t.spec.Next(t.wall(after)); !wall.IsZero(); wall = t.spec.Next(wall) {
		if at := t.reaches(wall); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// Latest returns the last occurrence after one time and up to another, or zero.
func (t Timetable) Latest(after, now time.Time) (last time.Time) {
	if t.every > 0 && now.Sub(after) >= t.every {
		return after.Add(now.Sub(after).Truncate(t.every))
	}
	for at := t.Next(after); !at.IsZero() && !at.After(now); at = t.Next(at) {
		last = at
	}
	return last
}

// wall returns what the zone's clocks show at an instant, as a time in UTC.
func (t Timetable) wall(at time.Time) time.Time {
	_, offset := at.In(t.zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// reaches returns the first instant at which the zone's clocks show wall, or a later time.
func (t Timetable) reaches(wall time.Time) time.Time {
	// Around a change, time.Date may take the offset of either side.
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, t.zone)
	start, end := at.ZoneBounds()
	switch shown := t.wall(at); {
	case shown.After(wall):
		return start
	case shown.Before(wall):
		return end
	}
	if before := start.Add(-time.Second); !start.IsZero() && !t.wall(before).Before(wall) {
		return before.Add(wall.Sub(t.wall(before)))
	}
	return at
}
