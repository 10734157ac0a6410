package plan

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// wordList holds words by the fold of their question.
type wordList map[string][]string

func (l wordList) add(aspects []*forayv1.Aspect) {
	for _, a := range aspects {
		if words := studyfield.UsableWords(a.Words); len(words) > 0 {
			l[subject.Fold(a.Question)] = words
		}
	}
}

// fill returns aspects with the list's words for those that have none. It changes no aspect, since events hold them.
func (l wordList) fill(aspects []*forayv1.Aspect) []*forayv1.Aspect {
	filled := slices.Clone(aspects)
	for i, a := range aspects {
		if words := l[subject.Fold(a.Question)]; len(a.Words) == 0 && len(words) > 0 {
			filled[i] = proto.CloneOf(a)
			filled[i].Words = words
		}
	}
	return filled
}

// learnWords keeps the words of some aspects for the study's own, also those of a later plan.
func (s *State) learnWords(aspects []*forayv1.Aspect) {
	s.words.add(aspects)
	s.study.Aspects = s.words.fill(s.study.Aspects)
}

// Words returns the questions whose words a later run may take over, with them. Those that the
// study itself gave are left out, so that words which a user deletes from it do not come back.
func (s *State) Words() (aspects []*forayv1.Aspect) {
	given := wordList{}
	given.add(s.created.Study.Aspects)
	for _, a := range s.study.Aspects {
		if len(a.Words) > 0 && !slices.Equal(a.Words, given[subject.Fold(a.Question)]) {
			aspects = append(aspects, &forayv1.Aspect{Question: a.Question, Words: a.Words})
		}
	}
	return aspects
}

// wordless returns the questions that have no words.
func (s *State) wordless() (questions []string) {
	for _, a := range s.study.Aspects {
		if len(a.Words) == 0 {
			questions = append(questions, a.Question)
		}
	}
	return questions
}

// wordsSpec returns the task that writes the words that a new plan's searches lack, or nil if none is needed.
// A pool need not have a planner to run a matrix, and then goes without.
func (b *Batch) wordsSpec() *forayv1.TaskSpec {
	s := b.s
	if !s.wordsDue || s.model == "" || len(b.env.Kinds[KindPlan].GetModels()) == 0 {
		return nil
	}
	searches := slices.ContainsFunc(s.lanes, func(l *lane) bool { return l.kind == KindSearch && l.unstarted > 0 })
	questions := s.wordless()
	if !searches || len(questions) == 0 {
		return nil
	}
	spec := &forayv1.TaskSpec{
		Id: "plan_words", Kind: KindPlan, Brief: "Write the words to search for.", Aspects: questions,
		DoneWhen: forayv1.DoneWhen_DONE_WHEN_WORDS,
	}
	if s.wordings > 0 {
		spec.Id = fmt.Sprint(spec.Id, "-", s.wordings+1)
	}
	return spec
}

// noticeWordless tells the user if a Wording task has left questions without words.
func (b *Batch) noticeWordless(t *task) {
	if n := len(b.s.wordless()); n > 0 {
		why := cmp.Or(t.output.GetText(), t.err, "it left them out")
		const format = "The model wrote no words for %d of the %d questions, so the search began with their own (%s)."
		b.Notice(fmt.Sprintf(format, n, len(b.s.study.Aspects), why))
	}
}
