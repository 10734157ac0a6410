package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/timetable"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const timesShown = 3

// picker is the fields in which a schedule is chosen. It holds what was typed.
type picker struct {
	// Repeat is "weekly", "daily", "monthly", "never" or "cron", and says which other fields count.
	Repeat      string
	Weekdays    []time.Weekday
	Day         int
	Clock, Cron string
	// Zone is empty until the browser or a person has given one.
	Zone string
}

// newPicker is what a study that has never been saved starts from.
func newPicker() picker {
	return picker{Repeat: "weekly", Weekdays: []time.Weekday{time.Monday}, Day: 1, Clock: "07:00"}
}

// pickerOf shows a saved schedule, as cron if the other fields cannot hold it.
func pickerOf(saved *forayv1.SavedStudy) picker {
	p := newPicker()
	p.Cron = saved.Cron
	p.Zone = cmp.Or(saved.TimeZone, "UTC")
	times, _ := timetable.Parse(saved.Cron, "") // one that cannot be read is shown as it is
	c, fits := times.Calendar()
	switch {
	case saved.Cron == "":
		p.Repeat = "never"
	case !fits:
		p.Repeat = "cron"
	case c.Day != 0:
		p.Repeat = "monthly"
		p.Day = c.Day
	case len(c.Weekdays) == len(week):
		p.Repeat = "daily"
	default:
		p.Weekdays = c.Weekdays
	}
	if fits {
		p.Clock = time.Date(0, 1, 1, c.Hour, c.Minute, 0, 0, time.UTC).Format("15:04")
	}
	return p
}

func readPicker(fields url.Values) picker {
	get := func(name string) string { return tidy(fields.Get(name)) }
	p := picker{Repeat: get("repeat"), Clock: get("clock"), Cron: get("cron"), Zone: cmp.Or(get("zone"), "UTC")}
	p.Day, _ = strconv.Atoi(get("day")) // zero is refused later, if it matters
	for _, day := range week {
		if slices.Contains(fields["weekday"], day.String()) {
			p.Weekdays = append(p.Weekdays, day)
		}
	}
	return p
}

var week = []time.Weekday{
	time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday,
}

// choice is an option of a field.
type choice struct {
	Value, Label string
	Chosen       bool
}

// Repeats are the ways in which a study can recur.
func (p picker) Repeats() []choice {
	repeats := []choice{
		{Value: "weekly", Label: "Every week"},
		{Value: "daily", Label: "Every day"},
		{Value: "monthly", Label: "Every month"},
		{Value: "never", Label: "Only when started"},
		{Value: "cron", Label: "As in cron"},
	}
	for i := range repeats {
		repeats[i].Chosen = repeats[i].Value == p.Repeat
	}
	return repeats
}

// Week is the days of the week.
func (p picker) Week() (days []choice) {
	for _, day := range week {
		days = append(days, choice{day.String(), day.String()[:3], slices.Contains(p.Weekdays, day)})
	}
	return days
}

// Month is the days of the month.
func (p picker) Month() (days []choice) {
	for day := 1; day <= 31; day++ {
		days = append(days, choice{strconv.Itoa(day), timetable.Ordinal(day), day == p.Day})
	}
	return days
}

// cron returns the chosen schedule as the service takes it.
func (p picker) cron() (string, error) {
	var c timetable.Calendar
	switch p.Repeat {
	case "never":
		return "", nil
	case "weekly":
		c.Weekdays = p.Weekdays
	case "daily":
		c.Weekdays = week
	case "monthly":
		c.Day = p.Day
	default:
		if p.Cron == "" {
			return "", problem(connect.CodeInvalidArgument, "write a schedule, such as 0 8 * * mon")
		}
		return p.Cron, nil
	}
	if len(c.Weekdays) == 0 && c.Day == 0 {
		return "", problem(connect.CodeInvalidArgument, "choose at least one day")
	}
	at, err := time.Parse("15:04", p.Clock)
	if err != nil {
		return "", problem(connect.CodeInvalidArgument, "give a time of day, such as 08:00")
	}
	c.Hour = at.Hour()
	c.Minute = at.Minute()
	return c.Cron(), nil
}

// apply gives a saved study the chosen schedule. What was left as it was keeps its spelling.
func (p picker) apply(saved *forayv1.SavedStudy) error {
	cron, err := p.cron()
	if err != nil {
		return err
	}
	was := pickerOf(saved)
	if old, _ := was.cron(); cron != old { // a saved schedule always fills its fields
		saved.Cron = cron
	}
	if p.Zone != was.Zone {
		saved.TimeZone = p.Zone
	}
	return nil
}

// outlook says what a schedule comes to.
type outlook struct {
	Words, Problem string
	// Times are in the schedule's own zone, whatever the browser's is.
	Times []string
}

// Outlook is the chosen schedule in words, with its next times.
func (p picker) Outlook() outlook {
	cron, err := p.cron()
	if err != nil {
		return outlook{Problem: plainly(err)}
	}
	times, err := timetable.Parse(cron, p.Zone)
	if err != nil {
		return outlook{Problem: plainly(err)}
	}
	if cron == "" {
		return outlook{Words: "It runs when a person or a webhook starts it."}
	}
	o := outlook{Words: times.String() + ", " + cmp.Or(p.Zone, "UTC")}
	for _, at := range times.Upcoming(time.Now(), timesShown) {
		o.Times = append(o.Times, at.Format("Mon 2 Jan 2006, 15:04"))
	}
	if o.Times == nil {
		return outlook{Problem: "That names no time in the next five years."}
	}
	return o
}

// when answers the script of a picker, as its fields change.
func (v *visit) when() error { return v.show("outlook", readPicker(v.r.URL.Query()).Outlook()) }

// scheduleWords says when a saved study runs.
func scheduleWords(saved *forayv1.SavedStudy) string {
	words := timetable.Words(saved.Cron)
	if words == "" || strings.HasPrefix(saved.Cron, "@every") {
		return words
	}
	return words + ", " + cmp.Or(saved.TimeZone, "UTC")
}
