package web

import (
	"cmp"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// limits reads the caps of a form. Those left blank are absent.
func (v *visit) limits() (*forayv1.Limits, error) {
	l := &forayv1.Limits{}
	var errs []error
	read := func(name string, parse func(string) (int64, error)) *int64 {
		if v.form(name) == "" {
			return nil
		}
		n, err := parse(v.form(name))
		errs = append(errs, inField(name, err))
		return &n
	}
	l.CostMicros = read("cost", study.ParseUSD)
	l.Tokens = read("tokens", parseCount)
	l.ToolCalls = read("tool_calls", parseCount)
	if text := v.form("time"); text != "" {
		d, err := study.ParseDuration(text)
		errs = append(errs, inField("time", err))
		l.Time = durationpb.New(d)
	}
	return l, cmp.Or(errs...)
}

func parseCount(s string) (int64, error) {
	n, err := strconv.ParseInt(strings.NewReplacer(",", "", " ", "").Replace(s), 10, 64)
	if err != nil || n < 0 {
		return 0, problem(connect.CodeInvalidArgument, "%.40q is not a whole number of zero or more", s)
	}
	return n, nil
}
