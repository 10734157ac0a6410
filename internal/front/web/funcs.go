package web

import (
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/draft"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var templateFuncs = template.FuncMap{
	"outage":      render.Outage,
	"unconfirmed": render.Unconfirmed,
	"line":        display.Line,
	"title":       render.Title,
	"usd":         display.USD,
	"cost":        render.Cost,
	"duration":    display.Duration,
	"word":        enum.Word,
	"sentence":    sentence,
	"label":       label,
	"pretty":      display.Exact,
	"data":        dataOf,
	"draft":       draft.Of,
	"content":     contentWords,
	"advice":      advice,
	"join":        strings.Join,
	"run":         runPath,
	"study":       studyPath,
	"history":     historyPath,
	"schedule":    scheduleWords,
	"clip":        func(n int, text string) string { return display.Clip(text, n) },
	"count":       func(n any) string { return display.Number(whole(n)) },
	"many":        func(n any, noun string) string { return display.Count(whole(n), noun) },
	"share":       func(part, all any) string { return share(float64(whole(part)), float64(whole(all))) },
	"less":        func(a, b any) int64 { return whole(a) - whole(b) },
	"age":         ageText,
	"language":    languageName,
	"some":        someOf,
	"starter":     starter,
	"sum":         func(a, b any) int64 { return whole(a) + whole(b) },
	// status and when make markup, of what code alone has spelt.
	"status": func(e protoreflect.Enum) template.HTML {
		return template.HTML(fmt.Sprintf(`<span class="tag %s">%s</span>`, enum.Word(e), label(enum.Word(e))))
	},
	"when": func(t *timestamppb.Timestamp) template.HTML {
		exact := t.AsTime().Format(time.RFC3339)
		shown := t.AsTime().Format("2 Jan 2006, 15:04 UTC")
		return template.HTML(fmt.Sprintf(`<time datetime="%s">%s</time>`, exact, shown))
	},
	"day": func(t *timestamppb.Timestamp) template.HTML {
		exact := t.AsTime().Format(time.RFC3339)
		return template.HTML(fmt.Sprintf(`<time class="day" datetime="%s">%s</time>`, exact, t.AsTime().Format("2 Jan 2006")))
	},
	"tokens": func(u *forayv1.Usage) int64 { return u.GetInputTokens() + u.GetOutputTokens() },
}

// whole lets a template pass an integer of any type.
func whole(n any) int64 { return reflect.ValueOf(n).Int() }

// share gives a part of a whole as a length in a drawing.
func share(part, all float64) string {
	if all <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.2f%%", 100*min(1, max(0, part/all)))
}

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

// starter says who started a run of a saved study.
func starter(by string) string {
	if kind, _, ok := strings.Cut(by, ":"); ok && (kind == "schedule" || kind == "webhook" || kind == "mail") {
		return capital(kind)
	}
	return display.Line(by)
}

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// label spells a key such as "tool_calls" for people.
func label(key string) string { return capital(strings.ReplaceAll(key, "_", " ")) }

// sentence makes one of a message. A file's name at its start keeps its spelling.
func sentence(s string) string {
	s = strings.TrimSuffix(display.Line(s), ".") + "."
	if first, _, _ := strings.Cut(s, " "); strings.ContainsAny(first, "./") {
		return s
	}
	return capital(s)
}
