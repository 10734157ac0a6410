package webpage

import (
	"errors"
	"regexp"
	"strings"
)

// placeholder is a kind of page that a site sends, with status 200, in place of the one asked for.
type placeholder struct {
	err error
	// headline matches a whole title or heading that can mean nothing else.
	headline *regexp.Regexp
	// statement matches a sentence in which the site says so of itself, now.
	statement *regexp.Regexp
	// cause and advice match hints, which make a notice only together: what is wrong, and what to do about it.
	cause, advice *regexp.Regexp
	// topic matches the address of a page that is about the matter, such as /help/page-not-found.
	topic *regexp.Regexp
}

// exclamation matches what a notice may begin with.
const exclamation = `^(?:(?:oops|whoops|uh[ -]oh|oh no|hmm+|(?:we're |we are )?sorry(?:,? but)?|unfortunately|` +
	`(?:it )?looks like|it seems|http|error|fehler|erreur|[45]\d\d)[^\pL\d]*)*`

func newPlaceholder(err error, topic string, headlines, statements, causes, advice []string) placeholder {
	return placeholder{
		err:       err,
		headline:  regexp.MustCompile(exclamation + `(?:` + strings.Join(headlines, "|") + `)[^\pL]*$`),
		statement: regexp.MustCompile(exclamation + `(?:` + strings.Join(statements, "|") + `)`),
		cause:     regexp.MustCompile(strings.Join(causes, "|")),
		advice:    regexp.MustCompile(strings.Join(advice, "|")),
		topic:     regexp.MustCompile(`(?i)` + topic),
	}
}

// Parts of the patterns below.
const (
	speaker = `(?:we|[\pL\d.]+(?: [\pL\d.]+){0,2})(?:'re|'s| are| is)`
	now     = `(?: currently| temporarily| briefly| now)*`
	upkeep  = `(?: some| a| an)?(?: scheduled| planned| routine| essential| emergency| system| site)* maintenance`
	// theSite is a speaker that is the whole site, perhaps by its name, and not one of its features.
	theSite = `(?:we(?:'re| are)|(?:(?:the|this|our) )?(?:(?:web)?site|page|service|server|app|store)(?:'s| is)|` +
		`[\pL\d.]+ is)`
	// clauseEnd keeps a statement from being the start of another, as in "doing maintenance for lifts".
	clauseEnd = `(?: work)?(?:$| ?[^\pL\d ]| (?:at|right|now|today|and|to|until|so|but|please|which|due|from|between|` +
		`for (?:a|an|about|the next)|on (?:our|the|this) (?:(?:web)?site|servers?|systems?|platform|page))\b)`
	thePage = `(?:the|this|that) (?:requested )?(?:page|url|content|link)` +
		`(?: (?:that )?you(?:'re| are| were|'ve| have)? \pL+(?: for| to \pL+)?)?`
)

// ErrMaintenance is the error of a page that the site says is away for now.
var ErrMaintenance = errors.New("the site shows a maintenance or error page in its place; try again later")

var placeholders = []placeholder{
	newPlaceholder(ErrMaintenance,
		`maint|wartung|manten|outage|downtime|status|error|unavailable|\b50[0-4]\b|\b429\b`,
		[]string{
			`(?:(?:web)?site )?(?:temporarily )?(?:under|undergoing|down for|closed for|offline for)` + upkeep,
			`maintenance (?:mode|in progress|en cours)`, `(?:we'll |we will )?be (?:right )?back(?: soon| shortly)?`,
			`back (?:soon|shortly)`, `(?:(?:service|site|website|page) (?:temporarily |currently )?|temporarily )unavailable`,
			`internal server error`, `bad gateway`, `gateway time-?out`, `too many requests`, `something went wrong`,
			`(?:server|site|service) (?:is )?(?:too )?(?:busy|overloaded)`, `error establishing a database connection`,
			`wartungsmodus`, `wir sind (?:gleich|bald) (?:wieder da|zurück)`, `site en maintenance`,
			`(?:sitio |site )?e[nm] (?:mantenimiento|manutenção)`, `(?:sito )?in manutenzione`,
			`(?:ただいま|只今|現在)?メンテナンス中(?:です)?`, `(?:网站|系统)?(?:正在)?维护中`,
		},
		[]string{
			speaker + now + ` (?:down for|offline for|closed for|under|undergoing|performing|doing|carrying out)` + upkeep +
				clauseEnd,
			speaker + now + ` (?:experiencing|having|receiving) (?:\pL+ ){0,3}(?:difficulties|traffic|load|demand|outage)` +
				clauseEnd,
			theSite + ` (?:(?:currently|temporarily) (?:unavailable|offline|down)|too busy|overloaded|over capacity)` +
				clauseEnd,
			`(?:our|the) (?:servers?|site|systems?) (?:is|are)` + now + ` (?:very )?busy`,
			`we(?:'re| are)` + now + ` (?:upgrading|updating|working on) (?:our|the) (?:systems?|servers?|(?:web)?site)`,
			`(?:we|[\pL\d.]+(?: [\pL\d.]+){0,2})(?:'ll| will| should) be (?:right back|back (?:soon|shortly|online|up|in))`,
			`briefly unavailable for` + upkeep, `something went wrong`, `an? (?:unexpected )?error (?:has )?occurred`,
			`wir führen (?:gerade|derzeit|zurzeit|aktuell) wartungsarbeiten`, `.{0,40}wegen wartungsarbeiten`,
			`.{0,30}est (?:actuellement )?en (?:cours de )?maintenance`, `.{0,30}(?:estamos|está) en mantenimiento`,
			`.{0,20}メンテナンス(?:中|を(?:行って|実施して))`, `.{0,10}正在(?:进行)?(?:系统)?维护`,
		},
		[]string{
			`maintenance|\bupgrad|\bupdating\b|improvements|tune-?up|unavailable|offline|outage|downtime`,
			`technical (?:difficult|issue|problem)|wartung|gewartet|nicht (?:erreichbar|verfügbar)|indisponible`,
			`mantenimiento|manutenção|manutenzione|onderhoud`,
		},
		[]string{
			`(?:check|come) back|try again|\bback (?:soon|shortly|online|up and|by|in|at|within)\b|be right back`,
			`später (?:erneut|wieder|noch)|(?:bald|gleich|kürze) wieder|plus tard|de retour|más tarde|volve[mr]`,
			`mais tarde|più tardi|later opnieuw`,
		}),
	newPlaceholder(errors.New(`the site shows a "not found" page in its place; check the address`),
		`\b404\b|not.?found|error|troubleshoot`,
		[]string{
			`(?:(?:status |code)+\W*)?404(?: error| page)?`,
			`(?:page |file |content )?not found`, `page (?:missing|does not exist|doesn't exist)`,
			`no such page`, `nothing (?:found|here)`, `seite nicht gefunden`, `page (?:introuvable|non trouvée)`,
			`página (?:no|não) encontrada`, `pagina (?:non trovata|niet gevonden)`,
			`(?:お探しの)?ページ[がは]見つかりません(?:でした)?`, `页面(?:未找到|不存在)`, `找不到页面`,
		},
		[]string{
			thePage + ` (?:\pL+ )?(?:could ?n[o']t|can ?n?[o']t|was ?n[o']t|is ?n[o']t) (?:be )?(?:found|here|available)`,
			thePage + ` (?:does ?n[o']t (?:seem to )?exist|no longer exists|is no longer available|is missing)`,
			`we (?:could ?n[o']t|can ?n?[o']t|were unable to) (?:seem to )?find ` +
				`(?:(?:the|that|this) (?:requested )?(?:page|url|content|link)\b|what you|(?:that|it)\PL*$)`,
			`there(?:'s| is) nothing (?:to see )?here\PL*$`,
			`.{0,40}seite .{0,30}(?:nicht gefunden|existiert (?:leider )?nicht)`,
			`(?:la|cette) page .{0,40}(?:n'existe (?:pas|plus)|est introuvable)`, `(?:la|esta) página .{0,40}no existe`,
		},
		[]string{
			`\b(?:page|link|url|address) (?:that )?you\b|\b404\b|(?:broken|dead) link|wrong turn|dead end`,
			`(?:you(?:'re| are| look| seem| got)|are you) lost`,
		},
		[]string{
			`(?:might|may|must) (?:have been|be) (?:re)?(?:moved|deleted|named|broken)|(?:has been|was) (?:re)?moved`,
			`(?:back|return|head|go)(?: to)?(?: the| our)? home|check the (?:url|address|spelling)|(?:helpful|useful) links`,
		}),
}
