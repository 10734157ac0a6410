package server

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/front/rpc"
)

// rereadEvery is how often the tokens file is read. Reading, unlike a watch, also
// sees an editor's rename and Kubernetes' swap of links.
const rereadEvery = time.Second

// tokenSource is the tokens of the flags and of the file. Only fault may be called from several goroutines.
type tokenSource struct {
	path      string
	fromFlags []rpc.Token
	// mayBeEmpty says that there is another way in.
	mayBeEmpty bool
	log        *slog.Logger

	current []rpc.Token
	// applied is the reading that current comes from, and seen the latest.
	applied, seen reading
	lastFault     atomic.Pointer[error]
}

// reading is the file's text, or why it could not be read.
type reading struct{ text, failure string }

func openTokens(s settings.Serve, hasSignIn bool, log *slog.Logger) (*tokenSource, error) {
	t := &tokenSource{path: s.TokensFile, mayBeEmpty: hasSignIn, log: log}
	for i, line := range s.Tokens {
		if !isEntry(line) {
			continue
		}
		token, err := rpc.ParseToken(line)
		if err != nil {
			return nil, fmt.Errorf("token %d: %w", i+1, err)
		}
		t.fromFlags = append(t.fromFlags, token)
	}
	t.current = t.fromFlags
	if t.path == "" && len(s.Tokens) == 0 {
		return t, nil
	}
	var err error
	t.applied = t.read()
	t.seen = t.applied
	t.current, err = t.parse(t.applied)
	return t, err
}

func isEntry(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && !strings.HasPrefix(line, "#")
}

func (t *tokenSource) read() reading {
	lines, err := readLines(t.path)
	if err != nil {
		return reading{failure: err.Error()}
	}
	return reading{text: strings.Join(lines, "\n")}
}

// parse returns all tokens, and warns of the file's lines that may be slips.
func (t *tokenSource) parse(r reading) ([]rpc.Token, error) {
	if r.failure != "" {
		return nil, errors.New("read the tokens: " + r.failure)
	}
	tokens := slices.Clone(t.fromFlags)
	for i, line := range strings.Split(r.text, "\n") {
		if !isEntry(line) {
			continue
		}
		token, err := rpc.ParseToken(line)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", t.path, i+1, err)
		}
		if doubt := rpc.Doubt(line); doubt != "" {
			t.log.Warn("a line of the tokens file may be a slip: "+doubt, "file", t.path, "line", i+1)
		}
		tokens = append(tokens, token)
	}
	if len(tokens) == 0 && !t.mayBeEmpty {
		return nil, errors.New("--token or --tokens-file was given, but holds no token")
	}
	return tokens, rpc.CheckDistinct(tokens)
}

// reread reports whether current, or the fault, has changed. It takes a
// text only when it has read it twice, since a file may be half written.
func (t *tokenSource) reread() bool {
	if t.path == "" {
		return false
	}
	before := t.seen
	t.seen = t.read()
	if t.seen != before || t.seen == t.applied {
		return false
	}
	t.applied = t.seen
	tokens, err := t.parse(t.applied)
	t.lastFault.Store(&err)
	if err == nil {
		t.current = tokens
		t.log.Info("read the tokens again", "tokens", len(tokens))
		return true
	}
	// A slip on one line must not keep alive a token that was taken off another.
	if t.applied.failure == "" {
		t.current = slices.DeleteFunc(slices.Clone(t.current), func(token rpc.Token) bool {
			return !slices.Contains(t.fromFlags, token) && !t.applied.holds(token)
		})
	}
	t.log.Error("the tokens file is refused; until it is mended, no token is added", "error", err)
	return true
}

// holds reports whether a line still gives a token.
func (r reading) holds(token rpc.Token) bool {
	return slices.ContainsFunc(strings.Split(r.text, "\n"), func(line string) bool {
		parsed, err := rpc.ParseToken(line)
		return isEntry(line) && err == nil && parsed == token
	})
}

// fault returns why the file is refused, or nil.
func (t *tokenSource) fault() error {
	if err := t.lastFault.Load(); err != nil {
		return *err
	}
	return nil
}
