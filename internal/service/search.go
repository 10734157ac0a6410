package service

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// matches reports whether a run is one that a search asks for.
func matches(run *forayv1.Run, req *forayv1.ListRunsRequest) bool {
	started := run.CreatedAt.AsTime()
	switch {
	case req.Status != forayv1.RunStatus_RUN_STATUS_UNSPECIFIED && req.Status != run.Status,
		req.StartedFrom != nil && started.Before(req.StartedFrom.AsTime()),
		req.StartedBefore != nil && !started.Before(req.StartedBefore.AsTime()):
		return false
	}
	return Finds(req.Query, run.Study, run.Id, run.User, run.SavedStudy)
}

// looseSpelling drops what an address may be typed with or without, and spells
// the letters that have no accent to take off as they are typed without them.
var looseSpelling = strings.NewReplacer(
	"https://", "", "http://", "", "www.", "", "’", "'",
	"ß", "ss", "ø", "o", "æ", "ae", "œ", "oe", "ł", "l", "đ", "d", "ı", "i",
)

// Finds reports whether each word of a query is in a study or in some other texts, whatever its case and accents.
func Finds(query string, st *forayv1.Study, others ...string) bool {
	if query == "" {
		return true
	}
	texts := slices.Concat(others, st.GetSources(), []string{st.GetGoal(), st.GetFind().GetWhat()})
	for _, subject := range st.GetSubjects() {
		texts = append(texts, subject.Name, subject.Site, subject.Folder)
		texts = append(texts, subject.Aliases...)
	}
	for _, aspect := range st.GetAspects() {
		texts = append(texts, aspect.Question)
	}
	text := looseSpelling.Replace(token.Fold(strings.Join(texts, "\n")))
	lacks := func(word string) bool { return !strings.Contains(text, strings.TrimSuffix(word, "/")) }
	return !slices.ContainsFunc(strings.Fields(looseSpelling.Replace(token.Fold(query))), lacks)
}

// SetDays narrows a search to the runs that were started from one day through another, in a time zone.
// Each is YYYY-MM-DD, or empty for no bound.
func SetDays(req *forayv1.ListRunsRequest, from, through string, zone *time.Location) (err error) {
	bound := func(day string, later int) *timestamppb.Timestamp {
		if day == "" {
			return nil
		}
		t, fault := time.ParseInLocation(time.DateOnly, day, zone)
		if fault != nil {
			err = invalid(fmt.Errorf("%.40q is not a date: write one such as 2026-03-31", day))
		}
		return timestamppb.New(t.AddDate(0, 0, later))
	}
	req.StartedFrom = bound(from, 0)
	req.StartedBefore = bound(through, 1)
	return readable(err)
}
