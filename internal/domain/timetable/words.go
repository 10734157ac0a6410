package timetable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// star is the bit by which the parser marks a field that was written as *.
const star = 1 << 63

// Words says a schedule plainly, such as "Mondays at 08:00", without its zone.
// A schedule that cannot be said plainly, or read, comes back as it is.
func Words(text string) string {
	t, err := Parse(text, "")
	if err != nil {
		return text
	}
	return t.String()
}

// String is [Words] for a timetable. It is empty for one that never occurs.
func (t Timetable) String() string {
	switch {
	case t.every > 0:
		return "Every " + interval(t.every)
	case t.spec == nil:
		return ""
	}
	days, clock := t.dayWords(), t.clockWords()
	switch {
	case days == "" || clock == "":
		return t.text
	case days == everyDay && !strings.HasPrefix(clock, "at "):
		return capital(clock)
	}
	return capital(days + " " + clock)
}

// Calendar is a schedule with one time of day, on some weekdays or on one day of each month.
// It is what a day and time picker can hold.
type Calendar struct {
	Weekdays []time.Weekday
	// Day is the day of the month, or zero if Weekdays apply.
	Day          int
	Hour, Minute int
}

// Cron writes a calendar as five fields.
func (c Calendar) Cron() string {
	if c.Day != 0 {
		return fmt.Sprintf("%d %d %d * *", c.Minute, c.Hour, c.Day)
	}
	var names []string
	for _, day := range c.Weekdays {
		names = append(names, strings.ToLower(day.String()[:3]))
	}
	if len(names) == 7 {
		names = []string{"*"}
	}
	return fmt.Sprintf("%d %d * * %s", c.Minute, c.Hour, strings.Join(names, ","))
}

// Calendar returns the timetable as a calendar, if it is one.
func (t Timetable) Calendar() (Calendar, bool) {
	if t.spec == nil {
		return Calendar{}, false
	}
	hours, minutes := members(t.spec.Hour), members(t.spec.Minute)
	weekdays, days := t.days()
	if len(hours) != 1 || len(minutes) != 1 || len(members(t.spec.Month)) != 12 {
		return Calendar{}, false
	}
	c := Calendar{Weekdays: weekdays, Hour: hours[0], Minute: minutes[0]}
	if len(days) == 1 && len(weekdays) == 0 {
		c.Day = days[0]
		return c, true
	}
	return c, len(days) == 0
}

// days returns the weekdays, Monday first, and the days of the month. The timetable occurs on any of either.
func (t Timetable) days() (weekdays []time.Weekday, days []int) {
	if t.spec.Dom&star == 0 {
		days = members(t.spec.Dom)
	}
	set := members(t.spec.Dow)
	if t.spec.Dow&star != 0 && len(days) > 0 {
		set = nil
	}
	if len(days) == 31 || len(set) == 7 {
		set = []int{0, 1, 2, 3, 4, 5, 6}
		days = nil
	}
	for i := 1; i <= 7; i++ {
		if slices.Contains(set, i%7) {
			weekdays = append(weekdays, time.Weekday(i%7))
		}
	}
	return weekdays, days
}

const everyDay = "every day"

// longestList is how many days, months or times still read well in a row.
const longestList = 6

func (t Timetable) dayWords() string {
	weekdays, days := t.days()
	months := members(t.spec.Month)
	if len(days) > longestList || len(days) > 0 && len(weekdays) > 0 || len(months) > longestList && len(months) < 12 {
		return ""
	}
	inMonths := list(months, func(m int) string { return time.Month(m).String() })
	if len(days) > 0 {
		if len(months) == 12 {
			inMonths = "each month"
			if days[len(days)-1] > 28 {
				inMonths += " that has one"
			}
		}
		return "the " + list(days, Ordinal) + " of " + inMonths
	}
	words := list(weekdays, func(d time.Weekday) string { return d.String() + "s" })
	switch {
	case len(weekdays) == 7:
		words = everyDay
	case len(weekdays) == 5 && weekdays[4] == time.Friday:
		words = "Monday to Friday"
	}
	if len(months) < 12 {
		words += " in " + inMonths
	}
	return words
}

func (t Timetable) clockWords() string {
	hours, minutes := members(t.spec.Hour), members(t.spec.Minute)
	var times []string
	for _, hour := range hours {
		for _, minute := range minutes {
			times = append(times, fmt.Sprintf("%02d:%02d", hour, minute))
		}
	}
	if len(times) <= longestList {
		return "at " + list(times, func(s string) string { return s })
	}
	gap := step(hours, minutes)
	if gap == 0 {
		return ""
	}
	every := "every " + interval(gap)
	switch {
	case gap*time.Duration(len(times)) != 24*time.Hour:
		return every + " from " + times[0] + " to " + times[len(times)-1]
	case times[0] != "00:00":
		return every + " from " + times[0]
	}
	return every
}

// step returns the time between a day's occurrences, or zero if it varies.
func step(hours, minutes []int) time.Duration {
	gap, previous := 0, -1
	for _, hour := range hours {
		for _, minute := range minutes {
			at := hour*60 + minute
			if previous >= 0 {
				if gap != 0 && at-previous != gap {
					return 0
				}
				gap = at - previous
			}
			previous = at
		}
	}
	return time.Duration(gap) * time.Minute
}

// interval says a duration in the largest unit that divides it: "hour", "90 minutes".
func interval(d time.Duration) string {
	size, name := time.Second, "second"
	switch {
	case d%(7*24*time.Hour) == 0:
		size, name = 7*24*time.Hour, "week"
	case d%(24*time.Hour) == 0:
		size, name = 24*time.Hour, "day"
	case d%time.Hour == 0:
		size, name = time.Hour, "hour"
	case d%time.Minute == 0:
		size, name = time.Minute, "minute"
	}
	if d == size {
		return name
	}
	return fmt.Sprintf("%d %ss", d/size, name)
}

// Ordinal writes a day of the month as "1st" or "22nd".
func Ordinal(day int) string {
	suffix := "th"
	if last := day % 10; day/10 != 1 && last >= 1 && last <= 3 {
		suffix = []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(day) + suffix
}

// members returns the values of a field, rising.
func members(bits uint64) []int {
	var values []int
	for i := range 60 {
		if bits&(1<<i) != 0 {
			values = append(values, i)
		}
	}
	return values
}

func list[T any](items []T, say func(T) string) string {
	var words []string
	for _, item := range items {
		words = append(words, say(item))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
