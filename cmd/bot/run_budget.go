package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"bot/assembly"
	"bot/internal/budget"
	"bot/internal/failure"
	"bot/internal/models"
)

// budgetOptions bound what a run may spend.
type budgetOptions struct {
	cost, dailyCost            dollars
	deadline                   timeSpan
	tokens, maxGates, maxStall wholeNumber
}

func (o *budgetOptions) take(flags *pflag.FlagSet) {
	o.tokens = wholeNumber{least: 1, most: math.MaxInt}
	o.maxGates = wholeNumber{least: 1, most: math.MaxInt32}
	o.maxStall = wholeNumber{least: 1, most: math.MaxInt32}
	flags.Var(&o.cost, "max-cost", "start nothing more once the run has cost `USD`")
	flags.Var(&o.tokens, "max-tokens", "start nothing more once the run has used `N` tokens")
	flags.Var(&o.deadline, "deadline", "start nothing more after `DURATION`, such as 90m")
	flags.Var(&o.dailyCost, "max-daily-cost", "start nothing more once the home's runs have cost `USD` since midnight UTC")
	flags.Var(&o.maxGates, "max-gates", "run at most `N` gates at once")
	flags.Var(&o.maxStall, "max-stall", "end a LOOP after `N` repeats in a row with the same output")
	keepOnResume(flags, "max-cost", "max-tokens", "deadline", "max-daily-cost", "max-gates", "max-stall")
}

// limits refuses a budget that the run's models cannot be held to.
func (o *budgetOptions) limits(cast *models.Cast) (budget.Limits, error) {
	limits := budget.Limits{Cost: float64(o.cost), DailyCost: float64(o.dailyCost), Tokens: int64(o.tokens.value), Deadline: time.Duration(o.deadline)}
	if limits.NeedsPrices() {
		return limits, checkPrices(cast)
	}
	return limits, nil
}

func checkPrices(cast *models.Cast) error {
	for model := range cast.All() {
		if info := model.Info(); info.Price == nil && info.API != assembly.OutsideProvider {
			return failure.Request("option-conflict",
				"a cost budget cannot be kept, as no price is known for %s of %s; give the model a cost in models.json, or use --max-tokens", info.ID, info.Provider)
		}
	}
	return nil
}

type dollars float64

func (d *dollars) Type() string   { return "number" }
func (d *dollars) String() string { return strconv.FormatFloat(float64(*d), 'f', -1, 64) }

func (d *dollars) Set(typed string) error {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(typed, "$"), 64)
	if err != nil || !(amount > 0) || math.IsInf(amount, 0) {
		return errors.New("give an amount of US dollars above 0, such as 2.50")
	}
	*d = dollars(amount)
	return nil
}

type timeSpan time.Duration

func (t *timeSpan) Type() string { return "duration" }

func (t *timeSpan) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeSpan) Set(typed string) error {
	span, err := time.ParseDuration(typed)
	if err != nil || span <= 0 {
		return errors.New("give a time above 0 with its unit, such as 45s, 90m or 1h30m")
	}
	*t = timeSpan(span)
	return nil
}
