package supervision

import (
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Logger is silent unless $BOT_LOG names a level, and then writes to stderr.
func Logger() *zap.Logger {
	asked := os.Getenv("BOT_LOG")
	if asked == "" {
		return zap.NewNop()
	}
	level, err := zapcore.ParseLevel(asked)
	if err != nil {
		level = zap.DebugLevel
	}
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.Lock(os.Stderr), level))
}
