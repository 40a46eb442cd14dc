@echo off
rem Runs the chunkyard command with Java 25, from JAVA_HOME or the PATH.
rem CHUNKYARD_JAVA_OPTS takes options for the JVM, such as -Xmx4g.
setlocal
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java"
set KIND=command
if "%~1"=="serve" set KIND=serve
"%JAVA%" "@%~dp0..\libexec\jvm.options" "@%~dp0..\libexec\%KIND%.options" %CHUNKYARD_JAVA_OPTS% -cp "%~dp0..\lib\*" dev.chunkyard.cli.Main %*
exit /b %ERRORLEVEL%
