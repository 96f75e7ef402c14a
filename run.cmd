@echo off
rem run.cmd                    the app, as on a double click
rem run.cmd socialcore ...     any other command. The Snakemake workflow needs WSL.
setlocal
set "ROOT=%~dp0"
set "ENV=%~dp0.environment"
set "SOCIALCORE_COMMAND=%~f0 socialcore"

rem The set-up holds while this folder stays where it is, and its two lists of packages the same.
echo "%ROOT%"> "%ENV%.wanted"
type "%ROOT%envs\cpu.yaml" >> "%ENV%.wanted"
type "%ROOT%pyproject.toml" >> "%ENV%.wanted"
if not exist "%ENV%\set-up" goto set_up
fc /b "%ENV%.wanted" "%ENV%\set-up" >nul 2>&1
if not errorlevel 1 goto ready

:set_up
set "PYTHON=py -3"
%PYTHON% --version >nul 2>&1
if errorlevel 1 set "PYTHON=python"
%PYTHON% --version >nul 2>&1
if errorlevel 1 (
  echo socialcore needs Python. Install it from python.org, and then start this again.
  goto failed
)
echo Setting up. This happens once, and takes a few minutes.
if exist "%ENV%" rmdir /s /q "%ENV%"
%PYTHON% "%ROOT%envs\build.py" "%ENV%"
if errorlevel 1 goto failed
"%ENV%\python.exe" -m pip install --quiet --no-warn-script-location --editable "%ROOT%.[app]"
if errorlevel 1 goto failed
copy /b "%ENV%.wanted" "%ENV%\set-up" >nul

:ready
set "PATH=%ENV%;%ENV%\Library\bin;%ENV%\Scripts;%PATH%"
if "%~1"=="" goto app
%*
exit /b %errorlevel%

:app
socialcore app
if not errorlevel 1 exit /b 0

:failed
rem A double click's window would close before its message could be read.
if "%~1"=="" pause
exit /b 1
