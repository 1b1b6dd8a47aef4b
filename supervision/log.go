package supervision

import (
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Logger is silent unless $BOT_LOG names a level, and then writes to stderr.
func Logger(mask func(string) string) *zap.Logger {
	asked := os.Getenv("BOT_LOG")
	if asked == "" {
		return zap.NewNop()
	}
	level, err := zapcore.ParseLevel(asked)
	if err != nil {
		level = zap.DebugLevel
	}
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.Lock(zapcore.AddSync(maskedStderr(mask))), level))
}

// maskedStderr gets a whole entry at a time, so no secret is split between writes.
type maskedStderr func(string) string

func (mask maskedStderr) Write(entry []byte) (int, error) {
	_, err := os.Stderr.WriteString(mask(string(entry)))
	return len(entry), err
}
