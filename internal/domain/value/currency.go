package value

import (
	"slices"
)

// currencies are named by their ISO 4217 codes, or by a sign that several share.
// A code that is also a word, such as TRY, counts only in capitals. "CA $" is left out, as it may be California.
var currencies = newLexicon(spellings{
	"$":   {"$", "dollar", "dollars", "dólares", "ドル"},
	"¥":   {"¥"},
	"kr":  {"kr", "kr."},
	"USD": {"usd", "us$", "us dollar", "us dollars", "us-dollar", "u.s. dollars", "美元", "米ドル"},
	"EUR": {"eur", "€", "euro", "euros", "ユーロ", "欧元"},
	"GBP": {"gbp", "£", "pounds sterling", "ポンド", "英镑"},
	"JPY": {"JPY", "円", "yen", "日元"},
	"CNY": {"CNY", "元", "rmb", "yuan", "人民币"},
	"INR": {"INR", "₹", "rs", "rs.", "rupees"},
	"KRW": {"KRW", "₩", "원"},
	"CAD": {"CAD", "c$", "ca$", "can$", "cdn$", "$CA", "$ CA", "canadian dollars"},
	"AUD": {"AUD", "a$", "au$", "AU $", "australian dollars"},
	"NZD": {"NZD", "nz$", "NZ $"},
	"SGD": {"SGD", "s$", "sg$"},
	"HKD": {"HKD", "hk$", "HK $"},
	"BRL": {"BRL", "r$"},
	"MXN": {"MXN", "mx$"},
	"TWD": {"TWD", "nt$"},
	"CHF": {"chf"},
	"PLN": {"PLN", "zł"},
	"CZK": {"CZK", "kč"},
	"RUB": {"RUB", "₽"},
	"TRY": {"TRY", "₺"},
	"ILS": {"ILS", "₪"},
	"THB": {"THB", "฿"},
	"IDR": {"IDR", "Rp", "Rp."},
	"SEK": {"SEK"}, "NOK": {"NOK"}, "DKK": {"DKK"}, "ZAR": {"ZAR"}, "AED": {"AED"}, "HUF": {"HUF"},
	"ARS": {"ARS", "ar$"}, "CLP": {"CLP"}, "COP": {"COP"}, "UYU": {"UYU"},
})

// hundredths are named by their currencies.
var hundredths = newLexicon(spellings{
	"$":   {"¢", "cent", "cents"},
	"EUR": {"euro cent", "euro cents", "centimes", "céntimos"},
	"GBP": {"p", "pence", "penny"},
	"INR": {"paise"},
})

// sharedSigns lists the currencies that share a sign, the usual one first.
var sharedSigns = map[string][]string{
	"$":  {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "TWD", "ARS", "CLP", "COP", "UYU"},
	"¥":  {"JPY", "CNY"},
	"kr": {"SEK", "NOK", "DKK"},
}

// IsCurrency reports whether a figure's unit is a currency.
func IsCurrency(unit string) bool { return unit != "" && currencies.name(unit) == unit }

// Currencies returns the currencies that a folded text names, in order.
func Currencies(text string) []string { return currencies.all(text) }

// Code returns the ISO 4217 code that a sign, word or code usually stands for, or "".
func Code(currency string) string {
	name := currencies.name(currency)
	if codes := sharedSigns[name]; codes != nil {
		return codes[0]
	}
	return name
}

// StatedCode is Code for a page's own text, of which no model was asked the currency. It is "" for ¥ and kr, whose
// other currencies are too common.
func StatedCode(currency string) string {
	if name := currencies.name(currency); name != "$" && sharedSigns[name] != nil {
		return ""
	}
	return Code(currency)
}

// SameCurrency reports whether a claim's currency can be the one that a source
// wrote. A dollar sign is the US dollar unless the source has named another.
func SameCurrency(claimed, written string, named []string) bool {
	candidates := sharedSigns[written]
	switch {
	case claimed == written, slices.Contains(sharedSigns[claimed], written):
		return true
	case !slices.Contains(candidates, claimed):
		return false
	case slices.ContainsFunc(named, func(c string) bool { return slices.Contains(candidates, c) }):
		return slices.Contains(named, claimed)
	}
	return written != "$" || claimed == "USD"
}
